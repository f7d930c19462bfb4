import { networkTest } from '../network/test-kind.ts';
import { webAclTest } from '../wafv2/evaluate/web-acl-test/kind.ts';
import type { TestKind } from './test-kind.ts';

export const testKinds: readonly TestKind[] = [networkTest, webAclTest];

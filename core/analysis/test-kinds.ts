import { networkTest } from '../network/test-kind.ts';
import type { TestKind } from './test-kind.ts';

export const testKinds: readonly TestKind[] = [networkTest];

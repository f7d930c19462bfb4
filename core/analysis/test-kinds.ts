import type { TestKind } from './test-kind.ts';

export const testKinds: readonly TestKind[] = [];

import type { Adapter } from '../../adapter.ts';

export const computeAdapters: Adapter[] = [];

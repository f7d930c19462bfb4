import type { Adapter } from '../adapter.ts';

export const wafAdapters: Adapter[] = [];

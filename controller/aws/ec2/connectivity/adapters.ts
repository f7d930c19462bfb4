import type { Adapter } from '../../adapter.ts';

export const connectivityAdapters: Adapter[] = [];

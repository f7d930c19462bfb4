import type { Adapter } from '../../adapter.ts';

export const routingAdapters: Adapter[] = [];

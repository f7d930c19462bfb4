import type { Kind } from '../kind.ts';

export const wafKinds: Kind[] = [];

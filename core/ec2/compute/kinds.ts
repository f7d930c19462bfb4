import type { Kind } from '../../kind.ts';

export const computeKinds: Kind[] = [];

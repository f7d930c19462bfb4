import type { Kind } from '../../kind.ts';

export const routingKinds: Kind[] = [];

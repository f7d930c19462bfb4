import type { Kind } from '../../kind.ts';

export const connectivityKinds: Kind[] = [];

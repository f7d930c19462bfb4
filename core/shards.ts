export const SHARD_LABEL = 'ackord/shard';
/** It takes every object that no other shard does. A controller without shards is this one, alone. */
export const DEFAULT_SHARD = 'default';

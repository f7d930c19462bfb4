import type { Logger } from 'pino';
import type { FleetMode, Settings } from '../engine/settings.ts';

/** A ConfigMap in the controller's namespace. Its keys override the flags of the same names, without a restart. */
export const FLEET_CONFIG_MAP = 'ackord-fleet';

type Guards = Pick<Settings, 'mode' | 'maxDeletionsPerSweep'>;

const MODES: readonly FleetMode[] = ['enforce', 'report-drift', 'paused'];

/** Whoever edits this ConfigMap is probably reaching for the brake, so anything unreadable pauses. */
export function fleetGuards(fromFlags: Guards, data: Readonly<Record<string, string>>, log: Logger): Guards {
  const { mode: modeText = fromFlags.mode, 'max-deletions-per-sweep': cap, ...unknown } = data;
  const mode = MODES.find((known) => known === modeText.trim());
  if (mode && /^\d+$/.test(cap?.trim() ?? '0') && Object.keys(unknown).length === 0)
    return { mode, maxDeletionsPerSweep: cap === undefined ? fromFlags.maxDeletionsPerSweep : Number(cap) };
  const expected = `mode: ${MODES.join(' | ')}; max-deletions-per-sweep: a whole number`;
  log.error({ configMap: FLEET_CONFIG_MAP, data, expected }, 'fleet settings are invalid, so the fleet is paused');
  return { ...fromFlags, mode: 'paused' };
}

import type { Figure } from './measure.ts';

type Scenario = () => Promise<Figure[]>;

/** These mostly wait, so they run side by side. */
export const WAITING: Record<string, Scenario> = {
  soak: async () => (await import('./soak.ts')).soak(),
  idle: async () => (await import('./idle.ts')).idleCost(),
  'edit-all': async () => (await import('./edit-all.ts')).editAll(),
  outages: async () => (await import('./outages.ts')).outages(),
};

/** These count their own CPU time, so they can take turns beside the end of the soak, which is light. */
export const CPU_TIMED: Record<string, Scenario> = {
  'preview-growth': async () => (await import('./preview-growth.ts')).previewGrowth(),
  'preview-applications': async () => (await import('./preview-applications.ts')).previewApplications(),
  replay: async () => (await import('./replay.ts')).replay(),
};

/** These go by the clock, so each has the machine to itself. */
export const WALL_TIMED: Record<string, Scenario> = {
  render: async () => (await import('./render.ts')).render(),
  'two-zone': async () => (await import('./two-zone.ts')).twoZone(),
  'edit-latency': async () => (await import('./edit-latency.ts')).editLatencies(),
  terraform: async () => (await import('./against-terraform.ts')).againstTerraform(),
  reachability: async () => (await import('./reachability.ts')).reachability(),
  scale: async () => (await import('./scale.ts')).scale(),
};

export const SCENARIOS = { ...WAITING, ...CPU_TIMED, ...WALL_TIMED };

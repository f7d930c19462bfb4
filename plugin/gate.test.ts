import { describe, expect, it } from 'vitest';
import { statefulSet } from '../test/sandbox/argo/workloads.ts';
import { subnet, vpc } from '../test/sandbox/manifests.ts';
import { configMap, renderOf } from '../test/sandbox/rendering.ts';

const WAVE = 'argocd.argoproj.io/sync-wave';

describe('the gate', () => {
  const gateOf = (objects: object[], settings = {}) => (renderOf(objects, settings) as any).gate;
  const app = (name: string, variables = {}) => ({ app: { name, variables } });

  it('is in a namespace that our objects use', () => {
    const gate = gateOf([{ ...vpc(), metadata: { name: 'main', namespace: 'network' } }]);
    expect(gate).toMatchObject({
      kind: 'ConfigMap',
      metadata: { namespace: 'network', annotations: { 'argocd.argoproj.io/hook': 'Sync' } },
    });
    expect(gateOf([vpc()]).metadata).not.toHaveProperty('namespace');
  });

  it('follows the last of our objects, and no other', () => {
    const inWave = (wave: number) => ({ [WAVE]: String(wave) });
    const late = { ...configMap('late'), metadata: { name: 'late', annotations: inWave(9) } };
    const waveOf = (objects: object[]) => Number(gateOf(objects).metadata.annotations[WAVE]);
    expect(waveOf([vpc(), subnet('a'), late])).toBeLessThan(0);
    expect(waveOf([vpc({}, inWave(-7)), subnet('a', {}, inWave(3)), late])).toBe(4);
  });

  it('has a valid name for each application and source, whatever the commit', () => {
    const names = [
      app('team_Shop'),
      app('team-shop'),
      app('team-shop', { ARGOCD_APP_SOURCE_PATH: 'waf' }),
      { ...app('team-shop'), parameters: { include: 'waf-*' } },
      app('a.'.repeat(100)),
    ].map((settings) => gateOf([vpc()], settings).metadata.name);
    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(name).toMatch(/^[a-z][a-z\d-]{0,61}[a-z\d]$/);
    expect(gateOf([vpc()], app('team-shop', { ARGOCD_APP_REVISION: 'abc' })).metadata.name).toBe(names[1]);
  });

  it.for([
    ['wave 0, where another source may have workloads', -1, []],
    ['a wave with a workload', 4, [{ ...statefulSet('a'), metadata: { name: 'a', annotations: { [WAVE]: '5' } } }]],
  ] as const)('joins our last wave when the next is %s', ([, wave, workloads]) => {
    const gate = gateOf([vpc({}, { [WAVE]: String(wave) }), ...workloads]);
    expect(gate.metadata.annotations[WAVE]).toBe(String(wave));
  });

  it('is left out when it would wait for a workload in our last wave', () => {
    const inOneWave = { parameters: { waves: false } };
    expect(gateOf([vpc(), statefulSet('a')], inOneWave)).toBeUndefined();
    expect(gateOf([vpc(), configMap('a')], inOneWave)).toBeDefined();
    expect(gateOf([vpc(), statefulSet('a')])).toBeDefined();
  });

  it('is left out when turned off, or with nothing of ours to wait for', () => {
    expect(gateOf([vpc()], { parameters: { gate: false } })).toBeUndefined();
    expect(gateOf([configMap('a')])).toBeUndefined();
  });
});

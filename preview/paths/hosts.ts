import type { Inventory } from '../../core/analysis/inventory.ts';
import { Names } from '../../core/analysis/names.ts';
import { readHosts } from '../../core/network/end-names.ts';
import type { Host } from '../../core/network/ends.ts';
import { networkTest } from '../../core/network/test-kind.ts';
import type { NetworkTestSpec } from '../../core/network/test-schema.ts';
import { groupedBy, stableJson } from '../../core/values.ts';
import type { Test } from '../../plugin/tests/read.ts';
import { contextOf } from '../../plugin/tests/run.ts';

/** The hosts of all tests. Where two tests mean different things by one name, each is called `test.host`. */
export function declaredHosts(tests: readonly Test[], inventory: Inventory): Host[] {
  const names = new Names(inventory);
  const declared = tests
    .filter(({ kind }) => kind.name === networkTest.name)
    .flatMap(({ object, spec }) => {
      const hosts = readHosts((spec as NetworkTestSpec).hosts, contextOf(object, names));
      return [...hosts.values()].flatMap((host) => (host ? { host, test: object.name } : []));
    });
  return [...groupedBy(declared, ({ host }) => host.name).values()].flatMap((namesakes) => {
    const distinct = [...new Map(namesakes.map((one) => [stableJson(one.host), one])).values()];
    return distinct.map(({ host, test }) => (distinct.length > 1 ? { ...host, name: `${test}.${host.name}` } : host));
  });
}

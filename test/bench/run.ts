import { againstTerraform } from './against-terraform.ts';
import { editAll } from './edit-all.ts';
import { outages } from './outages.ts';
import { previewApplications } from './preview-applications.ts';
import { previewGrowth } from './preview-growth.ts';
import { reachability } from './reachability.ts';
import { render } from './render.ts';
import { replay } from './replay.ts';
import { scale } from './scale.ts';
import { soak } from './soak.ts';
import { steadyState } from './steady-state.ts';

const SCENARIOS = {
  render,
  terraform: againstTerraform,
  'preview-growth': previewGrowth,
  'preview-applications': previewApplications,
  reachability,
  replay,
  'steady-state': steadyState,
  'edit-all': editAll,
  outages,
  scale,
  soak,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
const unknown = names.filter((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown.length > 0)
  throw new Error(`No scenario ${unknown.join(', ')}. There are: ${Object.keys(SCENARIOS).join(', ')}`);

let missed = 0;
console.log('| Work | Result | Target | Met |\n|---|---|---|---|');
for (const name of names) {
  for (const { work, result, target, met } of await SCENARIOS[name]()) {
    console.log(`| ${work} | ${result} | ${target} | ${met ? 'yes' : '**no**'} |`);
    missed += Number(!met);
  }
}
process.exit(missed > 0 ? 1 : 0);

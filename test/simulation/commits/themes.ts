import {
  addCidr,
  CIDRS,
  dropSlot,
  inlineEntry,
  isPublic,
  listEntry,
  moveSlot,
  type Draft,
  type Move,
  type Theme,
} from './draft.ts';
import { namesOf, rulesOf, sortOf, usersOf, YES } from './layout.ts';

const lettered = (sort: string, count: number) => ['a', 'b', 'c'].slice(0, count).map((letter) => `${sort}-${letter}`);
const times = (count: number, move: Move, draft: Draft) => Array.from({ length: count }, () => move(draft));
const PORTS = ['22', '443', '443', 'all'];

/** Points a slot at another thing, which sometimes takes on what the first had, while the first loses some of it. */
const reassign =
  (sort: string, key: string, names: string[]): Move =>
  (draft) => {
    const { layout, dice } = draft;
    const user = dice.pick(namesOf(layout, sort).filter((name) => !isPublic(name)));
    const old = layout[user]![key];
    const next = (layout[user]![key] = draft.another(old, names));
    if (!old) return;
    if (dice.chance(0.7)) Object.assign(layout[next]!, layout[old]);
    if (layout.s3?.[old] && dice.chance(0.7)) layout.s3[next] = YES;
    for (const each of Object.keys(layout[old]!)) if (each !== 'rules' && dice.chance(0.4)) delete layout[old]![each];
    if (dice.chance(0.4)) delete layout.s3?.[old];
    const [partner] = usersOf(layout, key, next).filter((name) => name !== user);
    if (partner && dice.chance(0.3)) layout[partner]![key] = old;
    draft.dropIfUnused(old);
  };

const addRule: Move = ({ any, layout, dice }) => {
  const peer = dice.chance(0.6)
    ? dice.pick([...CIDRS, '10.0.0.0/16'])
    : (dice.chance(0.7) && any('list')) || any('group');
  layout[any('group')!]![`${dice.chance(0.85) ? 'in' : 'out'} ${dice.pick(PORTS)} ${peer}`] = YES;
};

/** The interface endpoint leaves a group for another, which may get the first one's rules, and its place in the rules of others. */
const regroup: Move = (draft) => {
  const { layout, dice } = draft;
  const [old] = Object.keys(layout.service ?? {});
  if (!old) return;
  const next = draft.another(old, lettered('group', 3));
  layout.service = { [next]: YES };
  if (dice.chance(0.8)) Object.assign(layout[next]!, layout[old]);
  if (dice.chance(0.5)) layout[old] = {};
  if (dice.chance(0.7)) draft.twinSlots(old, next);
  const naming = draft.anySlot(['group'], (key) => key.endsWith(old));
  if (naming) delete layout[naming.name]![naming.key];
};

const groups: Theme = {
  sorts: ['vpc', 'group', 'list', 'subnet', 'service'],
  start(draft) {
    const { layout, dice } = draft;
    for (const name of ['vpc', ...lettered('group', 2), ...lettered('list', dice.below(3))]) layout[name] = {};
    if (dice.chance(0.2)) Object.assign(layout, { 'subnet-a': {}, service: { 'group-a': YES } });
    times(3, addCidr('list'), draft);
    times(3 + dice.below(3), addRule, draft);
  },
  moves: [
    moveSlot('group', lettered('group', 2)),
    moveSlot('group', lettered('group', 3)),
    moveSlot('list', lettered('list', 2)),
    inlineEntry,
    listEntry(lettered('list', 2)),
    regroup,
    addRule,
    addCidr('list'),
    dropSlot('group', 'list'),
    (draft) => draft.drop(draft.dice.pick(['group-c', 'list-a', 'list-b'])),
  ],
};

const WAY_OUT = { '0.0.0.0/0': 'gateway' };

const privateTable = ({ dice, layout }: Draft) => dice.pick(namesOf(layout, 'table').filter((name) => !isPublic(name)));

const addRoute: Move = (draft) => {
  const { any, layout, dice } = draft;
  const destination = dice.chance(0.6) ? dice.pick(CIDRS) : (dice.chance(0.5) && any('list')) || '0.0.0.0/0';
  layout[privateTable(draft)]![destination] = dice.pick(['vpn', ...namesOf(layout, 'gateway', 'nat')]);
};

/** With all that it needs, none of which it refers to but its subnet and its address. */
function addNat({ layout }: Draft, name: string): void {
  for (const each of ['gateway', name.replace('nat', 'address'), name]) layout[each] = {};
  layout['subnet-public'] ??= { table: 'table-public' };
  layout[layout['subnet-public'].table!] = { ...WAY_OUT };
}

/** The routes to one target go to a NAT gateway, which may be new. */
const throughNat: Move = (draft) => {
  const { layout, dice } = draft;
  const old = layout[privateTable(draft)]!['0.0.0.0/0'];
  const next = old === 'nat-a' ? 'nat-b' : 'nat-a';
  addNat(draft, next);
  for (const table of namesOf(layout, 'table').filter((name) => !isPublic(name))) {
    if (layout[table]!['0.0.0.0/0'] === old) layout[table]!['0.0.0.0/0'] = next;
    if (dice.chance(0.3)) delete layout.s3?.[table];
  }
  if (old && sortOf(old) === 'nat') draft.dropIfUnused(old);
  if (old && !layout[old] && dice.chance(0.5)) draft.drop(old.replace('nat', 'address'));
};

/** Traffic to S3 moves between a gateway endpoint and the default route. */
const switchS3: Move = (draft) => {
  const { layout, dice } = draft;
  const table = privateTable(draft);
  if (layout.s3?.[table]) {
    delete layout.s3[table];
    layout[table]!['0.0.0.0/0'] ??= draft.any('nat', 'gateway') ?? 'vpn';
    if (Object.keys(layout.s3).length === 0) draft.drop('s3');
  } else {
    layout.s3 = { ...layout.s3, [table]: YES };
    if (dice.chance(0.7)) delete layout[table]!['0.0.0.0/0'];
  }
};

/** The NAT gateways' subnet gets another table, and the old one loses its route. */
const rehomeNat: Move = (draft) => {
  const subnet = draft.layout['subnet-public'];
  if (!subnet) return;
  const old = subnet.table!;
  subnet.table = draft.another(old, ['table-public', 'table-public-b']);
  Object.assign(draft.layout, { [old]: {}, [subnet.table]: { ...WAY_OUT } });
  draft.dropIfUnused(old);
};

/** The NAT gateways' subnet has no other route than its way out, and has that while a route leads to one of them. */
const keepingPublic =
  (move: Move): Move =>
  (draft) => {
    move(draft);
    const { layout, dice } = draft;
    const isUsed = namesOf(layout, 'table').some((table) =>
      Object.values(layout[table]!).some((to) => sortOf(to) === 'nat'),
    );
    for (const table of namesOf(layout, 'table').filter(isPublic)) {
      layout[table] = table === layout['subnet-public']!.table && (isUsed || dice.chance(0.5)) ? { ...WAY_OUT } : {};
    }
  };

const routes: Theme = {
  sorts: ['vpc', 'subnet', 'table', 'gateway', 'address', 'nat', 's3', 'list'],
  start(draft) {
    const { layout, dice } = draft;
    Object.assign(layout, { vpc: {}, 'table-a': {}, 'subnet-a': { table: 'table-a' } });
    if (dice.chance(0.5)) layout['subnet-b'] = { table: draft.another(undefined, lettered('table', 2)) };
    if (dice.chance(0.6)) layout.gateway = {};
    if (dice.chance(0.4)) layout['list-a'] = {};
    times(2, addCidr('list'), draft);
    times(2 + dice.below(3), addRoute, draft);
    if (layout['list-a']) layout['table-a']!['list-a'] ??= 'vpn';
    if (dice.chance(0.15)) throughNat(draft);
    if (dice.chance(0.25)) switchS3(draft);
  },
  moves: [
    reassign('subnet', 'table', lettered('table', 2)),
    reassign('subnet', 'table', lettered('table', 3)),
    moveSlot('table', lettered('table', 2)),
    inlineEntry,
    listEntry(['list-a']),
    throughNat,
    rehomeNat,
    switchS3,
    addRoute,
    addCidr('list'),
    dropSlot('table', 'list'),
  ].map(keepingPublic),
};

const addEntry: Move = ({ any, layout, dice }) => {
  const entry = `${dice.chance(0.7) ? 'allow' : 'deny'} ${dice.pick(PORTS)} ${dice.pick([...CIDRS, '0.0.0.0/0'])}`;
  const acl = any('acl');
  if (acl) layout[acl]![100 * (1 + dice.below(5))] = entry;
};

/** A subnet goes back to the default ACL, or the VPC to no options. */
const release: Move = (draft) => {
  const slot = draft.anySlot(['subnet', 'vpc']);
  if (!slot || !draft.dice.chance(0.5)) return;
  delete draft.layout[slot.name]![slot.key];
  draft.dropIfUnused(slot.value);
};

const guards: Theme = {
  sorts: ['vpc', 'subnet', 'acl', 'dhcp'],
  start(draft) {
    const { layout, dice } = draft;
    layout.vpc = dice.chance(0.4) ? { dhcp: draft.another(undefined, ['dhcp-a']) } : {};
    for (const subnet of lettered('subnet', 1 + dice.below(2)))
      layout[subnet] = { acl: draft.another(undefined, lettered('acl', 2)) };
    times(2 + dice.below(3), addEntry, draft);
  },
  moves: [
    reassign('subnet', 'acl', lettered('acl', 2)),
    reassign('subnet', 'acl', lettered('acl', 3)),
    reassign('vpc', 'dhcp', lettered('dhcp', 2)),
    moveSlot('acl', lettered('acl', 2)),
    addEntry,
    dropSlot('acl'),
    release,
  ],
};

/** A web ACL's last rule is its default action, so nothing goes after it. */
function insertRule({ layout, dice }: Draft, holder: string, rule: string): void {
  const rules = rulesOf(layout[holder]);
  if (!rules.includes(rule)) rules.splice(dice.below(rules.length + Number(sortOf(holder) === 'rulegroup')), 0, rule);
  layout[holder]!.rules = rules.join();
}

function takeRule({ layout, dice }: Draft, holder: string): string | undefined {
  const rules = rulesOf(layout[holder]);
  const rule = dice.pick(rules.filter((each) => !/^use | all$/.test(each)));
  layout[holder]!.rules = rules.filter((each) => each !== rule).join();
  return rule;
}

const addWafRule: Move = (draft) => {
  const { any, dice } = draft;
  const subject = (dice.chance(0.6) && any('ipset')) || dice.pick(['DE', 'FR']);
  insertRule(draft, any('webacl', 'rulegroup')!, `${dice.chance(0.75) ? 'block' : 'allow'} ${subject}`);
};

/** From a web ACL or a rule group to another. The web ACLs that had the rule come to use the group that gets it. */
const moveWafRule: Move = (draft) => {
  const { layout, dice } = draft;
  const from = draft.any('webacl', 'rulegroup')!;
  const rule = takeRule(draft, from);
  if (!rule) return;
  const acls = namesOf(layout, 'webacl').filter((acl) => acl === from || rulesOf(layout[acl]).includes(`use ${from}`));
  if (sortOf(from) === 'rulegroup' && dice.chance(0.5)) return acls.forEach((acl) => insertRule(draft, acl, rule));
  const group = draft.another(from, lettered('rulegroup', 2));
  const returned = dice.chance(0.2) && takeRule(draft, group);
  if (returned) insertRule(draft, from, returned);
  insertRule(draft, group, rule);
  for (const acl of acls) insertRule(draft, acl, `use ${group}`);
};

/** The rules that name the first set get twins that name the second. */
const moveAddress: Move = (draft) => {
  const { layout } = draft;
  moveSlot('ipset', lettered('ipset', 2))(draft);
  if (!layout['ipset-b'] || !layout['ipset-a'] || draft.dice.chance(0.3)) return;
  for (const slots of namesOf(layout, 'webacl', 'rulegroup').map((name) => layout[name]!)) {
    const twinned = rulesOf(slots).flatMap((rule) => [
      rule,
      rule.replace(/ipset-./, (set) => (set === 'ipset-a' ? 'ipset-b' : 'ipset-a')),
    ]);
    slots.rules = [...new Set(twinned)].join();
  }
};

const moveBalancer: Move = (draft) => {
  const old = draft.any('webacl')!;
  reassign('balancer', 'webacl', lettered('webacl', 2))(draft);
  for (const acl of namesOf(draft.layout, 'webacl')) draft.layout[acl]!.rules ??= 'allow all';
  if (draft.layout[old] && draft.dice.chance(0.5)) takeRule(draft, old);
};

const waf: Theme = {
  sorts: ['ipset', 'rulegroup', 'webacl'],
  start(draft) {
    const { layout, dice } = draft;
    for (const balancer of lettered('balancer', 1 + dice.below(2))) {
      const acl = draft.another(undefined, lettered('webacl', 2));
      layout[balancer] = { webacl: acl };
      layout[acl] = { rules: dice.chance(0.8) ? 'allow all' : 'block all' };
    }
    for (const name of lettered('ipset', dice.below(3))) layout[name] = {};
    if (dice.chance(0.5)) {
      layout['rulegroup-a'] = { rules: '' };
      insertRule(draft, draft.any('webacl')!, 'use rulegroup-a');
    }
    times(3, addCidr('ipset'), draft);
    times(2 + dice.below(2), addWafRule, draft);
  },
  moves: [
    moveAddress,
    moveWafRule,
    moveWafRule,
    moveBalancer,
    addWafRule,
    addCidr('ipset'),
    dropSlot('ipset'),
    (draft) => void takeRule(draft, draft.any('webacl', 'rulegroup')!),
    (draft) => draft.drop(draft.any('ipset', 'rulegroup')),
  ],
};

export const THEMES = { groups, routes, guards, waf };

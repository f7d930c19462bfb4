import { expect, test } from 'vitest';
import { changeInAws, geo, inAws, rule, webAcl } from '../sandbox/waf.ts';
import { MINUTE, wafAccount } from './waf-account.ts';

const blocking = (name: string, country: string) => webAcl(name, { rules: [rule('geo', 1, geo(country))] });
const fleet = (country: string) =>
  Array.from({ length: 50 }, (_, n) => webAcl(`acl-${n}`, { rules: [rule('geo', n, geo(country))] }));
const count = (calls, name: string) => calls.filter(({ operation }) => operation === name).length;

test('50 ACLs created and edited at once take one write each, are never throttled, and are then swept from lists', async () => {
  const { aws, clock, converge, writesDuring } = wafAccount();
  expect(await writesDuring(() => converge(...fleet('SE')))).toEqual(Array(50).fill('CreateWebACL'));
  const editedAt = clock.now();
  expect(await writesDuring(() => converge(...fleet('DK')))).toEqual(Array(50).fill('UpdateWebACL'));
  // Half of one update a second makes 100 s.
  expect(clock.now() - editedAt).toBeLessThan(2 * MINUTE);

  const start = aws.calls.length;
  expect(await writesDuring(() => clock.run(30 * MINUTE))).toEqual([]);
  const fullReads = count(aws.calls.slice(start), 'GetWebACL');
  expect(fullReads).toBeGreaterThanOrEqual(50 * 2);
  expect(fullReads).toBeLessThanOrEqual(50 * 5);
  expect(aws.calls.filter(({ outcome }) => outcome === 'throttled')).toEqual([]);
});

test("an ACL that never converges costs three updates, then nothing until its spec or AWS's copy changes", async () => {
  const { aws, clock, wafv2, apply, converge, restart, unready, writesDuring } = wafAccount();
  const [acl] = await converge(blocking('stuck', 'SE'));
  const fault = aws.fault({ on: 'UpdateWebACL', ignore: true });
  const thrice = Array(3).fill('UpdateWebACL');
  const writesInAnHour = () => writesDuring(() => clock.run(60 * MINUTE));

  apply(blocking('stuck', 'DK'));
  expect(await writesInAnHour()).toEqual(thrice);
  expect(await unready(acl, 'NotConverging')).toMatch(
    /rules\[geo\]\.statement\.geoMatchStatement\.countryCodes.*"DK".*"SE"/,
  );
  restart();
  expect(await writesInAnHour()).toEqual([]);
  expect(count(aws.calls, 'CheckCapacity')).toBeLessThan(20);

  apply(blocking('stuck', 'FI'));
  expect(await writesInAnHour()).toEqual(thrice);
  fault.remove();
  await changeInAws(wafv2, acl, () => ({ Description: 'changed by hand' }));
  expect(await writesInAnHour()).toEqual(['UpdateWebACL']);
  await converge(blocking('stuck', 'FI'));
});

test('an ACL that AWS rewrites after each update, with a new lock token, also costs three updates', async () => {
  const { aws, clock, wafv2, apply, converge, unready, writesDuring } = wafAccount();
  const [acl] = await converge(blocking('stuck', 'SE'));
  const { Rules } = await inAws(wafv2, acl);
  aws.after(({ operation }) => operation === 'UpdateWebACL' && changeInAws(wafv2, acl, () => ({ Rules })));
  apply(blocking('stuck', 'DK'));
  expect(await writesDuring(() => clock.run(60 * MINUTE))).toHaveLength(3);
  await unready(acl, 'NotConverging');
});

test('reads that lag 45 s behind an update cause no second one', async () => {
  const { aws, converge, writesDuring } = wafAccount();
  await converge(blocking('slow', 'SE'));
  aws.fault({ on: 'UpdateWebACL', stale: { ms: 45_000 } });
  expect(await writesDuring(() => converge(blocking('slow', 'DK')))).toEqual(['UpdateWebACL']);
});

import { spawnSync } from 'node:child_process';
import { appendFileSync, linkSync, mkdirSync, statSync } from 'node:fs';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import {
  allow,
  and,
  block,
  contains,
  count,
  enforce,
  header,
  inPatterns,
  is,
  label,
  managed,
  not,
  overriding,
  PATH,
  rate,
  regex,
  site,
  size,
  sqli,
  startsWith,
} from '../sandbox/firewall.ts';
import { toYaml } from '../sandbox/manifests.ts';
import { temporaryDirectory } from '../sandbox/process.ts';
import { COMMON_RULES, endedBy, groupEntry, jsonLines, logRecord, match } from '../sandbox/waf-logs.ts';
import { geo, inIpSet, ipSet, regexPatternSet } from '../sandbox/waf.ts';
import { indexes } from './groups.ts';
import { seconds, succeeded, type Figure } from './measure.ts';

const PER_FILE = 100_000;
const FILES = 10;

const bannedAddress = (index: number) => `11.${index >> 7}.${2 * (index & 127)}.1`;
const DECODED = ['URL_DECODE', 'NORMALIZE_PATH', 'LOWERCASE'];

/** Fifty rules of the usual kinds, nearly all of which run on nearly every request. */
function manifests(action: 'count' | 'block'): string {
  const acl = site(
    allow('office', inIpSet('office')),
    block('banned', inIpSet('banned')),
    block('embargo', geo('KP', 'IR')),
    ...indexes(16).map((index) => block(`path-${index}`, startsWith(`/private-${index}/`, PATH, ...DECODED))),
    ...indexes(8).map((index) =>
      block(`agent-${index}`, contains(`scanner-${index}`, header('user-agent'), 'LOWERCASE')),
    ),
    ...indexes(6).map((index) =>
      block(`host-${index}`, and(is(`internal-${index}.example.com`, header('host')), not(geo('SE')))),
    ),
    ...indexes(4).map((index) =>
      block(`query-${index}`, contains(`debug${index}=`, { queryString: {} }, 'URL_DECODE')),
    ),
    block('argument', is('root', { singleQueryArgument: { name: 'user' } })),
    block(
      'cookie',
      is('1', {
        cookies: { matchScope: 'VALUE', matchPattern: { includedCookies: ['debug'] }, oversizeHandling: 'CONTINUE' },
      }),
    ),
    block('backups', regex('\\.(bak|sql|old)$')),
    block('versions', regex('^/api/v[0-2]/')),
    block('probes', inPatterns('probes')),
    block('long-query', size('GT', 2048, { queryString: {} })),
    block('large-body', size('GT', 8000, { body: {} })),
    block('injection', sqli()),
    count('tag-login', is('/login'), 'login'),
    block('login-rate', rate(100, { scopeDownStatement: label('login') })),
    block('rate', rate(2000)),
    enforce('inputs', managed({ name: 'AWSManagedRulesKnownBadInputsRuleSet' })),
    enforce('common', managed(overriding({ SizeRestrictions_BODY: action }))),
  );
  const regularExpressionList = ['^/wp-(admin|login)', '/\\.(git|env)', '(?i)phpmyadmin'].map((regexString) => ({
    regexString,
  }));
  return toYaml(
    acl,
    ipSet('office', { addresses: ['198.51.100.0/24'] }),
    ipSet('banned', { addresses: indexes(10_000).map((index) => `${bannedAddress(index)}/32`) }),
    regexPatternSet('probes', { regularExpressionList }),
  );
}

/** Of each hundred made-up records, one is banned and two are counted. No two have the same address or path. */
function recordOf(index: number) {
  const hex = (index * 2_654_435_761).toString(16);
  const request = {
    clientIp: `12.${index >> 16}.${(index >> 8) & 255}.${index & 255}`,
    country: ['SE', 'US', 'DE', 'BR'][index % 4],
    uri: `/products/${index.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])}/reviews`,
    args: index % 3 ? '' : `page=${index % 50}&q=winter%20boots`,
    headers: Object.entries({
      Host: 'shop.example.com',
      'User-Agent': `Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${index % 140}.0.0.0 Safari/537.36`,
      Accept: 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8',
      'Accept-Language': 'en-US,en;q=0.9',
      'Accept-Encoding': 'gzip, deflate, br',
      Referer: 'https://shop.example.com/products',
      Cookie: `session=${hex}${hex}; theme=dark`,
      Connection: 'keep-alive',
    }).map(([name, value]) => ({ name, value })),
  };
  if (index % 100 === 0) return logRecord({ ...request, clientIp: bannedAddress(index / 100) }, endedBy('banned'));
  const nonTerminatingMatchingRules = index % 50 === 1 ? [match('SizeRestrictions_BODY', 'COUNT', 'BLOCK')] : [];
  const ruleGroupList = [
    groupEntry('AWS#AWSManagedRulesKnownBadInputsRuleSet'),
    groupEntry(COMMON_RULES, { nonTerminatingMatchingRules }),
  ];
  return logRecord(request, { ruleGroupList });
}

/** Counts only the time within `JSON.parse`, and not that of reading the lines. */
const BARE_PARSE = `
  const lines = require('node:fs').readFileSync(process.argv[1], 'utf8').trimEnd().split('\\n');
  const before = process.cpuUsage();
  for (let file = 0; file < ${FILES}; file++) for (const line of lines) JSON.parse(line);
  const { user, system } = process.cpuUsage(before);
  console.log((user + system) / 1000);`;

const USAGE = "process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));";

function node(...args: string[]) {
  const {
    status: code,
    stdout,
    stderr,
  } = spawnSync(process.execPath, args, { env: isolatedEnvironment(), encoding: 'utf8' });
  return succeeded({ code, stdout, stderr });
}

export async function replay(): Promise<Figure[]> {
  const scratch = temporaryDirectory();
  try {
    scratch.write('base/waf.yaml', manifests('count'));
    scratch.write('head/waf.yaml', manifests('block'));
    const [log, logs] = [`${scratch.path}/log`, `${scratch.path}/logs`];
    for (const batch of indexes(PER_FILE / 1000)) {
      appendFileSync(log, jsonLines(indexes(1000).map((index) => recordOf(1000 * batch + index))));
    }
    mkdirSync(logs);
    for (const file of indexes(FILES)) linkSync(log, `${logs}/${file}`);

    const probe = scratch.write('usage.cjs', USAGE);
    const preview = (path: string) => {
      const sides = [`${scratch.path}/head`, `--base=${scratch.path}/base`];
      const { stdout, stderr } = node(
        '--require',
        probe,
        CLI,
        'preview',
        ...sides,
        '--format=json',
        '--waf-logs',
        path,
      );
      const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
      return {
        ms: (userCPUTime + systemCPUTime) / 1000,
        peak: Math.round(maxRSS / 1024),
        ...JSON.parse(stdout).replays[0],
      };
    };
    const { ms, peak, newlyBlocked, unchanged, agreement } = preview(logs);
    const bareMs = Number(node('-e', BARE_PARSE, log).stdout);
    const isRight = newlyBlocked === 20_000 && unchanged === 980_000 && agreement === 1;
    const gigabytes = ((FILES * statSync(log).size) / 1e9).toFixed(1);
    return [
      {
        work: `Replay a million WAF records (${gigabytes} GB) against 50 rules and a set of 10,000 addresses`,
        result: `${seconds(ms)} of CPU, ${(ms / bareMs).toFixed(1)} times a bare \`JSON.parse\` (${seconds(bareMs)})`,
        target: 'at most 4 times',
        met: isRight && ms <= 4 * bareMs,
      },
      {
        work: 'Memory of that replay',
        result: `${peak} MiB, and ${preview(log).peak} MiB for a tenth of the records`,
        target: 'under 200 MiB',
        met: peak < 200,
      },
    ];
  } finally {
    scratch.remove();
  }
}

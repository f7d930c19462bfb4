import { checkEc2Fields } from './fit/ec2-fields.ts';
import { checkWafFields } from './fit/waf-fields.ts';
import type { Kind, TaggedSpec } from './kind.ts';
import { Reporter, type Problem } from './problems.ts';
import { readValue, sortSets } from './schema/read.ts';
import type { Authored, Reading } from './schema/schema.ts';
import { checkTags } from './tags.ts';
import { isFields, type Path } from './values.ts';
import type { RulesSpec } from './wafv2/rules.ts';

export interface SpecReading<Spec> {
  /** The canonical spec. Undefined when there is an error. */
  spec: Spec | undefined;
  problems: Problem[];
  /** Paths of the fields in use that ACK's API lacks. */
  additions: Path[];
}

/** Validates and canonicalizes a spec. Paths, also those given to `sourceText`, start with `spec`. */
export function readSpec<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  written: unknown,
  options: Pick<Reading, 'sourceText' | 'stored' | 'authored'> = {},
): SpecReading<Spec> {
  const report = new Reporter();
  const additions: Path[] = [];
  const given = withoutDomain(kind.name, written, report);
  const read = readValue(kind.spec, given ?? {}, ['spec'], { ...options, report, additions }) as Spec | undefined;
  const checked = read && checkAcrossFields(kind, read, report, options.authored);
  const spec = report.errors.length === 0 ? (sortSets(kind.spec, checked) as Spec) : undefined;
  return { spec, problems: report.problems, additions };
}

/** ACK's own examples give an address `domain: vpc`. Its API lacks the field, so the API server drops it. */
function withoutDomain(kind: string, written: unknown, report: Reporter): unknown {
  if (kind !== 'ElasticIPAddress' || !isFields(written) || written.domain !== 'vpc') return written;
  report.warn(['spec', 'domain'], 'has no effect: every address is for a VPC', 'remove it');
  const { domain: _, ...rest } = written;
  return rest;
}

function checkAcrossFields<Spec extends TaggedSpec>(
  kind: Kind<Spec>,
  spec: Spec,
  report: Reporter,
  authored: Authored | undefined,
): Spec | undefined {
  const broken = report.errors.map((problem) => problem.path);
  const across = new Reporter();
  try {
    checkTags(spec, across);
    const canonical = kind.canonicalize ? kind.canonicalize(spec, across) : spec;
    if (authored && kind.service === 'wafv2') checkWafFields(kind.spec, spec as TaggedSpec as RulesSpec, across);
    else if (authored?.createsResource) checkEc2Fields(kind.name, spec, across);
    return canonical;
  } catch (error) {
    // The checks run on a spec with holes too, to report as much as possible at once; they may trip over a hole.
    if (broken.length === 0) throw error;
    return undefined;
  } finally {
    report.problems.push(...across.problems.filter(({ path }) => !broken.some((other) => onOneBranch(path, other))));
  }
}

/** A check across fields that points at, above or below a broken field only repeats that field's error. */
function onOneBranch(a: Path, b: Path): boolean {
  return a.slice(0, b.length).every((part, index) => part === b[index]);
}

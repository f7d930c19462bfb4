import type {
  CreateLaunchTemplateResult,
  LaunchTemplate,
  LaunchTemplateVersion,
  RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import type { Live } from '../../kind.ts';
import { KNOWN_LATER, type Change, type PlanItem, type Step } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import { fromAws } from '../../schema/from-aws.ts';
import { sortSets } from '../../schema/read.ts';
import * as s from '../../schema/schema.ts';
import { toAws } from '../../schema/to-aws.ts';
import { tagsField } from '../../tags.ts';
import { asSet, digest, listed, sameValue, type Fields } from '../../values.ts';
import { withoutBlanks } from '../blanks.ts';
import { ec2Step, tagSpecifications } from '../calls.ts';
import { ec2Kind } from '../declare.ts';
import { edit, modification } from '../edits.ts';
import { statusColumn } from '../fields.ts';
import { concealed, LAUNCH_TEMPLATE } from './fields.ts';
import { launchSchema } from './launch-schemas.ts';

interface Data extends Fields {
  userData?: string;
  tagSpecifications?: { resourceType?: string }[];
}

const dataField: s.ObjectSchema & s.Of<Data> = launchSchema('RequestLaunchTemplateData');

const templateSpec = s.object({
  name: s.required(
    s.string({
      awsName: 'LaunchTemplateName',
      description: 'Fixed.',
      pattern: { regex: /^[\w().\-/]{3,128}$/, means: '3 to 128 letters, digits and ( ) . - / _' },
    }),
  ),
  data: s.required({ ...dataField, description: 'What the latest version holds. An edit adds a version.' }),
  versionDescription: s.string({ maxLength: 255 }),
  defaultVersion: s.integer({
    min: 1,
    awsName: 'DefaultVersionNumber',
    description: 'When unset the default version is left alone, also when a version is added.',
  }),
  tags: tagsField,
});

export type TemplateSpec = s.Infer<typeof templateSpec>;

export interface RawTemplate extends LaunchTemplate {
  latest?: LaunchTemplateVersion;
}

type LiveTemplate = Live<TemplateSpec, RawTemplate>;

/** The template's own tags are `spec.tags`; those in its data go on what it launches. */
const tagsTheTemplate = ({ resourceType }: { resourceType?: string }): boolean => resourceType === 'launch-template';

function canonicalTemplate(spec: TemplateSpec, report: Reporter): TemplateSpec {
  if (spec.data?.tagSpecifications?.some(tagsTheTemplate)) {
    report.error(['spec', 'data', 'tagSpecifications'], 'cannot tag the template itself', 'use spec.tags');
  }
  return { ...withoutBlanks(spec), data: withoutBlanks(spec.data) };
}

function dataOf(version: LaunchTemplateVersion | undefined): Data {
  const data = fromAws(dataField, version?.LaunchTemplateData ?? {});
  const launched = data.tagSpecifications?.filter((each) => !tagsTheTemplate(each));
  return sortSets(dataField, withoutBlanks({ ...data, tagSpecifications: launched })) as Data;
}

function dataChanges(wanted: Data, actual: Data): Change[] {
  const shown = (data: Data, name: string): unknown => (name === 'userData' ? concealed(data.userData) : data[name]);
  return asSet([...Object.keys(wanted), ...Object.keys(actual)])
    .filter((name) => !sameValue(wanted[name], actual[name]))
    .map((name) => ({ field: `data.${name}`, wanted: shown(wanted, name), actual: shown(actual, name) }));
}

function versionSteps({ data, versionDescription }: TemplateSpec, { id, spec: actual, raw }: LiveTemplate): Step[] {
  const changes = [
    ...dataChanges(data, actual.data),
    ...edit('versionDescription', versionDescription, actual.versionDescription ?? '').changes,
  ];
  if (changes.length === 0) return [];
  const follows = raw?.latest?.VersionNumber;
  const input = {
    LaunchTemplateId: id,
    LaunchTemplateData: toAws<RequestLaunchTemplateData>(dataField, data),
    VersionDescription: versionDescription || undefined,
    // A read that does not show the new version yet leads to the same token, which AWS acts on only once.
    ClientToken: follows ? `${id}-${follows}-${digest([data, versionDescription])}` : KNOWN_LATER,
  };
  const description = `add a version that changes ${listed(changes.map(({ field }) => field))}`;
  return [ec2Step('CreateLaunchTemplateVersion', input, { description, changes, settles: true })];
}

function updateTemplate(spec: TemplateSpec, live: LiveTemplate): PlanItem[] {
  const steps = versionSteps(spec, live);
  const chosen = edit('defaultVersion', spec.defaultVersion, live.spec.defaultVersion);
  const last = (live.raw?.latest?.VersionNumber ?? Infinity) + steps.length;
  if (chosen.value && chosen.value > last) {
    const message = `spec.defaultVersion is ${chosen.value}, but the latest version is ${last}. Name one that exists.`;
    return [...steps, { reason: 'InvalidSpec', message }];
  }
  const input = { LaunchTemplateId: live.id, DefaultVersion: String(chosen.value) };
  return [...steps, ...modification('ModifyLaunchTemplate', input, [chosen])];
}

export const launchTemplate = ec2Kind<TemplateSpec, RawTemplate>({
  target: LAUNCH_TEMPLATE,
  description: 'Versioned settings from which instances are launched.',
  spec: templateSpec,
  status: s.object({
    id: s.string({ awsName: 'LaunchTemplateId' }),
    latestVersion: s.integer({ awsName: 'LatestVersionNumber' }),
    createTime: s.string({ format: 'date-time' }),
    createdBy: s.string(),
    operator: s.object({ managed: s.boolean(), principal: s.string() }),
  }),
  columns: [statusColumn('ID', 'id')],

  canonicalize: canonicalTemplate,
  resets: { versionDescription: '' },
  fixed: ['name'],

  see: ({ LaunchTemplateId: id, latest }) => ({
    id,
    phase: latest ? 'ready' : 'pending',
    spec: { data: dataOf(latest), versionDescription: latest?.VersionDescription || undefined },
  }),
  create: (spec, { tags, clientToken }) => ({
    step: ec2Step(
      'CreateLaunchTemplate',
      {
        LaunchTemplateName: spec.name,
        LaunchTemplateData: toAws<RequestLaunchTemplateData>(dataField, spec.data),
        VersionDescription: spec.versionDescription,
        ClientToken: clientToken,
        TagSpecifications: tagSpecifications('launch-template', tags),
      },
      { description: `create launch template ${spec.name}` },
    ),
    repeatable: true,
    identify: (output: CreateLaunchTemplateResult) => ({ id: output.LaunchTemplate?.LaunchTemplateId }),
    initial: { ...spec, defaultVersion: 1 },
  }),
  update: updateTemplate,
  remove: ({ id }) => [
    ec2Step('DeleteLaunchTemplate', { LaunchTemplateId: id }, { description: `delete launch template ${id}` }),
  ],
  occupies: ({ name }) => ({ key: [name] }),
});

import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { existing, newId, notFound, pick, select, type Kind } from './kinds.ts';
import { page } from './paging.ts';

/** Each template holds its own versions, so that a stale copy of it hides a new one. */
const store = () => new Map<string, any>();

export const templateKind: Kind = {
  resourceType: 'launch-template',
  idPrefix: 'lt',
  id: 'LaunchTemplateId',
  notFound: 'InvalidLaunchTemplateId.NotFound',
  describe: {
    operation: 'DescribeLaunchTemplates',
    ids: 'LaunchTemplateIds',
    list: 'LaunchTemplates',
    pageSizes: [1, 200],
  },
  create: { operation: 'CreateLaunchTemplate', result: 'LaunchTemplate' },
  filters: { 'launch-template-name': (template) => template.LaunchTemplateName },
  load: (context, ids) => pick(context.state(store), ids),
};

const named = (context: Context, name: string) =>
  pick(context.state(store)).find(({ LaunchTemplateName }) => LaunchTemplateName === name);

async function templateOf(context: Context, { LaunchTemplateId, LaunchTemplateName }: any) {
  if (LaunchTemplateId)
    return context.state(store).get((await existing(context, templateKind, LaunchTemplateId)).LaunchTemplateId);
  return named(context, LaunchTemplateName) ?? fail('InvalidLaunchTemplateName.NotFoundException', 'No such template');
}

function versionOf(template: any, name = '$Default') {
  const { LaunchTemplateId, LaunchTemplateName, DefaultVersionNumber, LatestVersionNumber } = template;
  const VersionNumber = { $Default: DefaultVersionNumber, $Latest: LatestVersionNumber }[name] ?? Number(name);
  const version = template.versions[VersionNumber - 1];
  if (!version) fail('InvalidLaunchTemplateId.VersionNotFound', `Could not find launch template version ${name}`);
  const DefaultVersion = VersionNumber === DefaultVersionNumber;
  return { ...version, LaunchTemplateId, LaunchTemplateName, VersionNumber, DefaultVersion };
}

/** The settings that a launch takes from the template version that it names. */
export const launchData = async (context: Context, specification: any) =>
  versionOf(await templateOf(context, specification), specification.Version).LaunchTemplateData;

function addVersion(context: Context, template: any, { LaunchTemplateData, VersionDescription }: any) {
  const versions = [...template.versions, { LaunchTemplateData, VersionDescription }];
  const changed = { ...template, versions, LatestVersionNumber: versions.length };
  context.state(store).set(template.LaunchTemplateId, changed);
  return changed;
}

async function listVersions(context: Context, input: any) {
  const id = input.LaunchTemplateName ? (await templateOf(context, input)).LaunchTemplateId : input.LaunchTemplateId;
  if (!id && !input.Versions?.every((name) => name.startsWith('$'))) {
    fail('InvalidParameterValue', 'Without a template, only $Latest and $Default can be described');
  }
  const templates = [...(await select(context, templateKind, { ids: id && [id] })).values()];
  if (id && templates.length === 0) notFound(templateKind, id);
  return templates.flatMap((template) =>
    (input.Versions ?? template.versions.map((_, index) => index + 1)).map((name) => versionOf(template, name)),
  );
}

export const launchTemplates: Module = {
  service: 'ec2',
  kinds: [templateKind],
  operations: {
    CreateLaunchTemplate(input, context) {
      if (named(context, input.LaunchTemplateName)) {
        fail('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
      }
      const template = {
        LaunchTemplateId: newId(context, templateKind),
        LaunchTemplateName: input.LaunchTemplateName,
        CreateTime: new Date(context.now()),
        CreatedBy: `arn:aws:iam::${context.account}:root`,
        DefaultVersionNumber: 1,
        versions: [],
      };
      return { LaunchTemplate: addVersion(context, template, input) };
    },

    async CreateLaunchTemplateVersion(input, context) {
      const template = addVersion(context, await templateOf(context, input), input);
      return { LaunchTemplateVersion: versionOf(template, '$Latest') };
    },

    async ModifyLaunchTemplate(input, context) {
      const template = await templateOf(context, input);
      const changed = { ...template, DefaultVersionNumber: versionOf(template, input.DefaultVersion).VersionNumber };
      context.state(store).set(template.LaunchTemplateId, changed);
      return { LaunchTemplate: changed };
    },

    async DeleteLaunchTemplate(input, context) {
      const template = await templateOf(context, input);
      context.state(store).delete(template.LaunchTemplateId);
      return { LaunchTemplate: template };
    },

    async DescribeLaunchTemplateVersions(input, context) {
      const { items, NextToken } = await page(context, input, () => listVersions(context, input), [1, 200]);
      return { LaunchTemplateVersions: items, NextToken };
    },
  },
};

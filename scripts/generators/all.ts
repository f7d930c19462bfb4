import { argoCdFiles } from './argo-cd.ts';
import { crdFiles } from './crds.ts';
import { iamFiles } from './iam.ts';
import { jsonSchemaFiles } from './json-schema.ts';
import { rbacFiles } from './rbac.ts';

/** Every file that is derived from the kinds and the AWS calls, by its path from the project root. */
export function generatedFiles(): Record<string, string> {
  return { ...crdFiles(), ...argoCdFiles(), ...rbacFiles(), ...iamFiles(), ...jsonSchemaFiles() };
}

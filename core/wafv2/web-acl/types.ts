import type { LoggingConfiguration, WebACL } from '@aws-sdk/client-wafv2';
import type { Live } from '../../kind.ts';
import type { Fields } from '../../values.ts';
import type { RawResource } from '../resource.ts';
import type { RulesSpec } from '../rules.ts';

export interface WebAclSpec extends RulesSpec {
  loggingConfiguration?: Fields;
  resourceARNs?: string[];
}

export interface RawWebAcl extends RawResource, Pick<WebACL, 'Rules' | 'OnSourceDDoSProtectionConfig'> {
  logging?: LoggingConfiguration;
  /** Those of the resources that a spec listed which use this ACL. */
  associated?: string[];
  /** What AWS said, where it denied one of those two reads. */
  denied?: { logging?: string; associated?: string };
}

export type LiveWebAcl = Live<WebAclSpec, RawWebAcl>;

import type { Kind } from '../kind.ts';
import { ipSet } from './ip-set.ts';
import { regexPatternSet } from './regex-pattern-set.ts';
import { ruleGroup } from './rule-group.ts';
import { webAcl } from './web-acl/kind.ts';

export const wafKinds: Kind[] = [ipSet, regexPatternSet, ruleGroup, webAcl];

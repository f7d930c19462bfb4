import { pathsSection } from '../../paths/section.ts';
import { replaySections } from '../../replay/section.ts';
import type { Report } from '../../report.ts';
import { testsSection } from '../../tests/section.ts';
import type { Section } from '../section.ts';
import { applicationsSection } from './applications.ts';
import { callsSection, driftSection } from './calls.ts';
import { findingsSection } from './findings.ts';
import { entriesSection, loadBalancersSection, quotasSection, routesSection, trafficSection } from './network.ts';
import { wafSection } from './waf.ts';

/** In the order in which they are shown: risks, then effects, then calls. */
export const SECTIONS: readonly ((report: Report) => Section | Section[])[] = [
  findingsSection,
  applicationsSection,
  testsSection,
  pathsSection,
  trafficSection,
  routesSection,
  replaySections,
  wafSection,
  entriesSection,
  loadBalancersSection,
  quotasSection,
  callsSection,
  driftSection,
];

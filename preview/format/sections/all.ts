import type { Report } from '../../report.ts';
import type { Section } from '../section.ts';
import { callsSection, driftSection } from './calls.ts';
import { findingsSection } from './findings.ts';
import { entriesSection, loadBalancersSection, quotasSection, routesSection, trafficSection } from './network.ts';
import { wafSection } from './waf.ts';

/** In the order in which they are shown: risks, then effects, then calls. */
export const SECTIONS: readonly ((report: Report) => Section | Section[])[] = [
  findingsSection,
  trafficSection,
  routesSection,
  wafSection,
  entriesSection,
  loadBalancersSection,
  quotasSection,
  callsSection,
  driftSection,
];

import { ANNOTATION } from '../directives.ts';
import { digest } from '../values.ts';

/** Cutting traffic before another object has it, letting go with no successor, and taking from a stranger. */
export type Risk = 'gap' | 'release' | 'seizure';

export interface Consent {
  isGiven(risk: Risk): boolean;
  /** The sentence that says how to give it. */
  howToGive(risk: Risk): string;
}

/**
 * Consent is to one version of an object: its canonical spec, or its deletion. References are not resolved in that, so
 * an offline preview names the same hash as the controller.
 */
export function consentOf(annotation: string | undefined, spec: object | undefined, isDeletion: boolean): Consent {
  const given = annotation?.trim().split('-') ?? [];
  const hashOf = (risk: Risk): string => digest([risk, isDeletion, spec]).slice(0, 8);
  const isGiven = (risk: Risk): boolean => given.includes(hashOf(risk));
  return {
    isGiven: (risk) => given.length > 0 && isGiven(risk),
    howToGive(risk) {
      const kept = (['gap', 'release', 'seizure'] as const).filter((other) => other === risk || isGiven(other));
      return `To accept that, set the annotation ${ANNOTATION.allowDisruption}: "${kept.map(hashOf).join('-')}".`;
    },
  };
}

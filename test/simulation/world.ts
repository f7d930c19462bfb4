import { kindOf, manifestOf, NAMES, type Design } from './designs.ts';
import { Rig, type Variant } from './rig.ts';
import { Truth } from './truth.ts';

export interface Version {
  design: Design;
  uid: string;
  generation: number;
  since: number;
}

/** A few objects that are edited one at a time, with what is known of their past. */
export class World extends Rig {
  readonly truth = new Truth(this.aws);
  readonly versions = new Map<string, Version[]>();
  /** When someone other than the controller last changed each object's resource. */
  readonly meddledAt = new Map<string, number>();
  throttledUntil = 0;
  /** Objects that have lost their status. */
  readonly forgetful = new Set<string>();
  isUserWriting = false;

  constructor(seed: number, bug?: Variant) {
    super(
      seed,
      NAMES.map((name) => kindOf(name).kind),
      bug,
    );
  }

  object = (name: string) => this.kube.find(kindOf(name).plural, { name });
  isWanted = (name: string) => this.object(name) !== undefined && !this.object(name)!.metadata.deletionTimestamp;
  designOf = (name: string) => this.versions.get(name)?.at(-1)?.design;

  apply(design: Design): void {
    const { name } = design;
    this.tell(`apply ${JSON.stringify(design)}`);
    this.isUserWriting = true;
    this.kube.apply(kindOf(name).plural, manifestOf(this.dice, design));
    this.isUserWriting = false;
    const { uid, generation } = this.object(name)!.metadata;
    this.versions.set(name, [...(this.versions.get(name) ?? []), { design, uid, generation, since: this.clock.now() }]);
  }
}

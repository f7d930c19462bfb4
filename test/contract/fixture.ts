import type { KubeObject } from '../sandbox/kube.ts';

/** The test's own clients, called like the SDK's: `ec2.describeVpcs({ VpcIds })`. Never recorded or faulted. */
export interface Aws {
  ec2: any;
  wafv2: any;
  /** The proxy's controls: `settings`, `context()`. */
  proxy: any;
  /** The value that `id(name)` stands for. */
  id(name: string): string;
}

/** The resource under test. `status` is its object's. */
export interface Resource {
  id: string;
  arn?: string;
  status: KubeObject;
}

/**
 * Part of what `read` must give. Lists match in any order and must be of equal length, an absent list equals an empty
 * one, and `undefined` means absent. A RegExp matches text, and a function is a predicate.
 */
export type Expected = Record<string, unknown>;

export interface Edit {
  /** A JSON merge patch to the spec, on top of the edits before it. `null` removes a field. */
  set: KubeObject;
  aws: Expected;
  /** The edit must wait for `ackord/allow-disruption`, which the suite then gives. */
  disruptive?: boolean;
}

/** The life of one resource: created, edited step by step, deleted. The suite adds edits of tags by itself. */
export interface Story {
  name: string;
  spec: KubeObject;
  /** What AWS holds after the create. */
  aws: Expected;
  /** Merge patches that must each be refused by field name. Each is applied to `spec` alone, and then reverted. */
  refused?: KubeObject[];
  /** Changes by hand, made right after the create. Each must break `aws`, and be repaired. */
  drift?: Record<string, (aws: Aws, resource: Resource) => Promise<unknown>>;
  edits?: Edit[];
}

/** A kind's stories run one after another in an account of their own, in us-east-1. */
export interface Fixture {
  kind: string;
  /** Objects that specs refer to. They are converged once, and stay. */
  needs?: KubeObject[];
  /** Makes what no kind can, once `needs` exist, and names values for `id()`. */
  prepare?(aws: Aws): Promise<Record<string, string> | void>;
  /** The resource as AWS describes it, read without any product code. Nothing, or a not-found error, once deleted. */
  read(aws: Aws, resource: Resource): Promise<object | undefined>;
  /**
   * The first story also serves for adoption and upgrades, and its create, first edit and delete are repeated with a
   * fault at every write. So let that create need follow-up calls, and that edit several calls.
   */
  stories: Story[];
  /** A merge patch to the first story's spec, where two such resources could not otherwise exist side by side. */
  stranger?: KubeObject;
  /** Merge patches to the first story's spec, in which nested fields are valid that no story has room for. */
  otherForms?: KubeObject[];
  /** Deletes the resource by hand. Without it, the suite sends the kind's own deletion steps. */
  destroy?(aws: Aws, resource: Resource): Promise<unknown>;
  /**
   * Why stories leave out a top-level spec field, or one of its moves. A field is covered when edits add, change and
   * remove it, or when it is refused. A required field needs only a change, a boolean needs no change, and a reference
   * and the field that it fills count as one. A dotted name excuses nested fields from `nestedGapsIn`.
   */
  uncovered?: Record<string, string>;
  /** Fields whose nested fields keep their value in AWS when a spec drops them. They must still be added and changed. */
  keptWhenRemoved?: string[];
  /** Calls whose input an offline plan must spell in another way, and why. Only their order is compared. */
  differsOffline?: Record<string, string>;
}

/** In a spec or an expectation, the AWS id of the object of this name in `needs`, or a value from `prepare`. */
export const id = (name: string) => `{{${name}}}`;

export const arn = (name: string) => `{{arn:${name}}}`;

/** The id of the resource under test. Only for expectations. */
export const self = id('self');

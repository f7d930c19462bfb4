import { attachingOf, listedBy } from '../core/order/attachments.ts';
import type { Usage } from '../core/order/claims.ts';
import { occupantsOf } from './ec2/occupants.ts';
import { customAclOf, customOptionsOf } from './ec2/routing/adapters.ts';
import { tolerate } from './errors.ts';
import type { Gateway } from './gateway.ts';
import { aclOf } from './wafv2/associations.ts';

const ATTACHMENT_OF: Record<string, (aws: Gateway, id: string) => Promise<string | undefined>> = {
  NetworkACL: customAclOf,
  DHCPOptions: customOptionsOf,
  // The plan itself holds back associations that cannot be read, and lets an edit of the rules go ahead.
  WebACL: (aws, id) => aclOf(aws, id).catch(tolerate('denied')),
};

/**
 * Answers from AWS for pure code, which cannot wait for a read. Until `readAsked` has run, an answer is undefined, and
 * the question is then put again.
 */
export class AwsUsage implements Usage {
  readonly #aws: Gateway;
  readonly #answers = new Map<string, unknown>();
  readonly #asked = new Map<string, () => Promise<unknown>>();

  constructor(aws: Gateway) {
    this.#aws = aws;
  }

  customAttachmentOf(kind: string, id: string): string | undefined {
    return this.#answer(`${kind} of ${id}`, async () => ATTACHMENT_OF[kind]?.(this.#aws, id));
  }

  isEmpty(kind: string, id: string): boolean {
    const isEmpty = async (): Promise<boolean> =>
      (await occupantsOf(this.#aws, kind === 'VPC' ? 'vpc' : 'subnet', id)).length === 0;
    return this.#answer(`occupants of ${id}`, isEmpty) ?? false;
  }

  /** Reads ahead all that can be asked about an object that goes from one spec to another. */
  static async between(
    aws: Gateway,
    kind: string,
    live: object | undefined,
    wanted: object | undefined,
  ): Promise<Usage> {
    const usage = new AwsUsage(aws);
    const [has, wants] = [listedBy(kind, live), listedBy(kind, wanted)];
    const { listedKind } = attachingOf(kind) ?? {};
    for (const id of wants.filter((one) => !has.includes(one) && !one.startsWith('<')))
      usage.customAttachmentOf(kind, id);
    for (const id of has.filter((one) => !wants.includes(one))) if (listedKind) usage.isEmpty(listedKind, id);
    await usage.readAsked();
    return usage;
  }

  /** False when nothing new was asked. */
  async readAsked(): Promise<boolean> {
    const reads = Array.from(this.#asked, async ([question, read]) => this.#answers.set(question, await read()));
    this.#asked.clear();
    return (await Promise.all(reads)).length > 0;
  }

  #answer<Answer>(question: string, read: () => Promise<Answer>): Answer | undefined {
    if (!this.#answers.has(question)) this.#asked.set(question, read);
    return this.#answers.get(question) as Answer | undefined;
  }
}

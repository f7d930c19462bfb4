import { isFields } from '../core/values.ts';
import { classify, type Failure } from './classify.ts';

/** After these the request is known not to have been performed: it never left, or its signature was too old. */
const NEVER_PERFORMED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'RequestExpired']);

interface Details {
  operation: string;
  code: string;
  message: string;
  httpStatus?: number;
  requestId?: string;
}

export class AwsError extends Error {
  readonly operation: string;
  readonly code: string;
  readonly failure: Failure;
  /** What to do, where the usual advice for the failure would be wrong. */
  readonly remedy?: string;
  readonly httpStatus?: number;
  readonly requestId?: string;

  constructor({ operation, code, message, httpStatus, requestId }: Details) {
    // The encoded part differs each time, and would make every retry look like news.
    // A refused signature quotes the signed request, session token included.
    super(message.replace(/\s*(Encoded authorization failure message:|The Canonical String).*/s, '').slice(0, 1000));
    this.operation = operation;
    this.code = code;
    this.httpStatus = httpStatus;
    this.requestId = requestId;
    ({ failure: this.failure, remedy: this.remedy } = classify(this, httpStatus));
  }

  /** Whether AWS may have performed the call all the same. */
  get outcomeUnknown(): boolean {
    return this.failure === 'unavailable' && !NEVER_PERFORMED.has(this.code);
  }

  /** Whether AWS turned the call down, and would do so again in a moment. */
  get isLasting(): boolean {
    return ['invalid', 'quota', 'denied', 'no-capacity'].includes(this.failure);
  }
}

export function toAwsError(operation: string, error: unknown): AwsError {
  if (error instanceof AwsError) return error;
  const { name, code, message, $metadata } = error as Error & {
    code?: string;
    $metadata?: { httpStatusCode?: number; requestId?: string };
  };
  const { httpStatusCode: httpStatus, requestId } = $metadata ?? {};
  return new AwsError({ operation, code: code ?? name, message, httpStatus, requestId });
}

/** A refusal inside a successful reply, which AWS may give again for as long as the client token is the same. */
export class UnsuccessfulItem extends AwsError {}

/** Some EC2 calls answer 200 and list what they refused. */
export function refusalIn(operation: string, output: object): AwsError | undefined {
  const [item] = (output as { Unsuccessful?: unknown[] }).Unsuccessful ?? [];
  if (!isFields(item)) return undefined;
  const { Code = 'Unsuccessful', Message = '' } = (item.Error ?? {}) as { Code?: string; Message?: string };
  return new UnsuccessfulItem({
    operation,
    code: Code,
    message: Message,
    httpStatus: 400,
    requestId: requestIdOf(output),
  });
}

export function requestIdOf(output: object): string | undefined {
  return (output as { $metadata?: { requestId?: string } }).$metadata?.requestId;
}

/** For `.catch`: turns the named failures into undefined. */
export function tolerate(...failures: Failure[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof AwsError && failures.includes(error.failure)) return undefined;
    throw error;
  };
}

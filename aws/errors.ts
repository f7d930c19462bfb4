import { isFields } from '../core/values.ts';

export type Failure =
  | 'throttled'
  | 'unavailable'
  | 'denied'
  | 'quota'
  | 'not-found'
  | 'duplicate'
  | 'in-use'
  | 'concurrent'
  | 'not-ready'
  | 'no-capacity'
  | 'invalid';

/** The first match wins. */
const FAILURES: [RegExp, Failure][] = [
  [/^RequestLimitExceeded$|Throttl|^TooManyRequests|RateLimitExceeded|^SlowDown$/, 'throttled'],
  [/Unauthorized|AccessDenied|^AuthFailure|^OptInRequired|^Blocked$|^CredentialsProviderError$/, 'denied'],
  [/^(Invalid|Unrecognized)Client|^ExpiredToken|^SignatureDoesNotMatch|^Invalid(IdentityToken|Signature)/, 'denied'],
  [/Limits?Exceeded|MaxEntriesExceeded|QuotaExceeded/, 'quota'],
  [/NotFound|NonexistentItem|^NoSuch/, 'not-found'],
  [/Duplicate|\.Conflict$|AlreadyExists|AlreadyAssociated/, 'duplicate'],
  [/DependencyViolation|InUse|AssociatedItem|^ExistingVpcEndpointConnections$/, 'in-use'],
  [/OptimisticLock|VersionMismatch|^Concurrent|^IdempotentParameterMismatch$|^StaleRead$/, 'concurrent'],
  [/^Incorrect\w*State$|^InvalidState|UnavailableEntity|ServiceLinkedRoleError|^WAFTagOperationExc/, 'not-ready'],
  [/^Insufficient\w*Capacity/, 'no-capacity'],
  [/Internal(Error|Failure)|Unavailable$|^RequestExpired$|^RequestTimeout/, 'unavailable'],
];

/** Failures to connect, after which the request is known not to have left. */
const NEVER_SENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);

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
    this.failure = FAILURES.find(([pattern]) => pattern.test(code))?.[1] ?? failureByStatus(httpStatus);
  }

  /** Whether AWS may have performed the call all the same. */
  get outcomeUnknown(): boolean {
    return this.failure === 'unavailable' && !NEVER_SENT.has(this.code);
  }

  /** Whether AWS turned the call down, and would do so again in a moment. */
  get isLasting(): boolean {
    return ['invalid', 'quota', 'denied', 'no-capacity'].includes(this.failure);
  }
}

function failureByStatus(httpStatus = 500): Failure {
  if (httpStatus === 429) return 'throttled';
  if (httpStatus === 401 || httpStatus === 403) return 'denied';
  return httpStatus >= 400 && httpStatus < 500 && httpStatus !== 408 ? 'invalid' : 'unavailable';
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

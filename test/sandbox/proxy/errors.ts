/** An error answer from AWS. It has the fields that callers read on the SDK's own exceptions. */
export class AwsError extends Error {
  $metadata: { httpStatusCode: number; requestId?: string };
  $fault: 'client' | 'server';

  constructor(code: string, message: string, status = 400) {
    super(message);
    this.name = code;
    this.$metadata = { httpStatusCode: status };
    this.$fault = status < 500 ? 'client' : 'server';
  }
}

/** The connection ended without an answer, so the caller cannot tell whether the call was performed. */
export class ConnectionDropped extends Error {
  code = 'ECONNRESET';

  constructor() {
    super('socket hang up');
  }
}

export function fail(code: string, message: string, status = 400): never {
  throw new AwsError(code, message, status);
}

import * as s from '../../schema/schema.ts';
import { digest } from '../../values.ts';
import { ec2Target } from '../fields.ts';
import { timestamp } from '../../timestamp.ts';

export const LAUNCH_TEMPLATE = ec2Target('LaunchTemplate', 'launchtemplates', 'id');
export const CAPACITY_RESERVATION = ec2Target('CapacityReservation', 'capacityreservations', 'capacityReservationID');

const MAX_USER_DATA_BYTES = 16_384;

/** No message quotes the value, which often holds secrets. */
export const userDataField = s.string({
  description: 'Base64. At most 16 KiB once decoded.',
  normalize(text, path, report) {
    const joined = text.replace(/\s/g, '');
    const bytes = Buffer.from(joined, 'base64');
    if (bytes.toString('base64') !== joined) return report.error(path, 'is not base64', 'encode it with base64');
    if (bytes.length <= MAX_USER_DATA_BYTES) return joined;
    return report.error(path, `holds ${bytes.length} bytes, and the limit is ${MAX_USER_DATA_BYTES}`);
  },
});

/** What stands for user data in a change, since changes reach Events and logs. */
export function concealed(userData: string | undefined): string {
  return userData ? `<user data ${digest(userData)}>` : '<none>';
}

/** A moment, spelled as AWS reports it: in UTC, to the second. */
export function timeField(traits?: s.Traits): s.StringSchema & s.Of<string> {
  return s.string({
    ...traits,
    format: 'date-time',
    normalize(text, path, report) {
      const time = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text) ? Date.parse(text) : NaN;
      if (Number.isNaN(time)) return report.error(path, 'must be a date and time such as 2030-01-31T12:00:00Z');
      return timestamp(time);
    },
  });
}

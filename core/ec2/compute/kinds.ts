import type { Kind } from '../../kind.ts';
import { capacityReservation } from './capacity-reservation.ts';
import { instance } from './instance/kind.ts';
import { launchTemplate } from './launch-template.ts';

export const computeKinds: Kind[] = [launchTemplate, instance, capacityReservation];

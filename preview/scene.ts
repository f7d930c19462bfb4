export { ChangeSet as Scene, type Subject, type Time } from './change-set.ts';

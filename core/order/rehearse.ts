import { listedBy } from './attachments.ts';
import type { Circumstances, Restraint } from './claims.ts';
import { editsOf } from './interim.ts';
import { indexed, type Peers } from './peers.ts';
import { guardOf, restrain } from './restrain.ts';
import { awaitedFrom, Snapshot, type Participant, type Course, type Progress } from './snapshot.ts';

/** Plays a commit as the controller will: wave by wave, and in each in rounds, until nothing can go further. */
export function rehearse(participants: readonly Participant[]): Map<Participant, Course> {
  const states = participants.map((participant): Progress => ({
    participant,
    live: participant.live,
    isDone: !participant.isPending,
    waitsFor: [],
    stages: [],
    blocks: [],
    tooLate: [],
    isDeadlocked: false,
  }));
  // Argo CD prunes after the last wave.
  const waveOf = ({ participant }: Progress): number => (participant.wanted ? participant.wave : Infinity);
  const waves = [...new Set(states.filter(({ isDone }) => !isDone).map(waveOf))].sort((a, b) => a - b);
  for (const wave of waves) {
    const members = states.filter((state) => waveOf(state) === wave);
    const hasLater = waves.some((other) => other > wave && other !== Infinity);
    let [round, isMoving] = [1, true];
    for (let idle = 0; idle < 2; idle = isMoving ? 0 : idle + 1) {
      const arrived = new Snapshot(states, (state) => waveOf(state) <= wave || !state.participant.wanted);
      isMoving = playRound(members, round, arrived, hasLater ? new Snapshot(states, () => true) : undefined);
      if (isMoving) round += 1;
    }
  }
  for (const state of states) {
    const causes = awaitedFrom(state);
    state.isDeadlocked =
      state.blocks.length > 0 && causes.has(state) && ![...causes].some(({ participant }) => participant.isStuck);
  }
  return new Map(states.map((state) => [state.participant, state]));
}

/** Whether anything changed in AWS. Who waits for whom changes even if not, and may let the next round break a cycle. */
function playRound(
  members: readonly Progress[],
  round: number,
  arrived: Snapshot,
  whole: Snapshot | undefined,
): boolean {
  const turns = members
    .filter(({ isDone, participant, stages }) => !isDone && !(participant.isStuck && stages.length > 0))
    .map((state) => {
      const self = arrived.peerOf(state);
      const awaited = arrived.prerequisitesOf(state);
      const restraint: Restraint =
        awaited.length > 0 ? { spec: self.live, blocks: [] } : restrain(self, arrived, circumstancesOf(state, arrived));
      const isWhole = awaited.length === 0 && restraint.blocks.length === 0;
      const moves =
        isWhole ||
        (awaited.length === 0 &&
          self.wanted &&
          restraint.spec &&
          (!self.live || editsOf(self, restraint.spec, arrived).edits.length > 0));
      const tooLate = moves && whole && self.live ? guardOf(whole.peerOf(state), whole)(restraint.spec) : [];
      const waitsFor = [
        ...awaited,
        ...restraint.blocks.flatMap((block) => block.waitsFor ?? []).map((name) => arrived.stateOf(name)),
      ];
      return {
        state,
        restraint,
        isWhole,
        moves,
        waitsFor,
        tooLate: tooLate.filter(({ name }) => arrived.isAbsent(name)),
      };
    });
  for (const { state, restraint, isWhole, moves, waitsFor, tooLate } of turns) {
    Object.assign(state, { blocks: restraint.blocks, waitsFor });
    if (!moves) continue;
    state.stages.push({ round, from: arrived.peerOf(state).live, to: restraint.spec });
    state.tooLate.push(...tooLate.map(({ name }) => name));
    if (!state.participant.isStuck) Object.assign(state, { live: restraint.spec, isDone: isWhole });
  }
  return turns.some(({ moves }) => moves);
}

/** What the commit's own objects have in force is known better than by the read that was made before it. */
function circumstancesOf({ participant: { circumstances } }: Progress, peers: Peers): Circumstances {
  const { usage } = circumstances;
  const haversOf = (kind: string): Map<string, string> =>
    indexed(
      peers,
      `held by ${kind}`,
      () => new Map(peers.ofKind<object>(kind).flatMap(({ id, live }) => listedBy(kind, live).map((one) => [one, id]))),
    );
  return {
    ...circumstances,
    usage: {
      isEmpty: (kind, id) => usage.isEmpty(kind, id),
      customAttachmentOf: (kind, id) => haversOf(kind).get(id) ?? usage.customAttachmentOf(kind, id),
    },
  };
}

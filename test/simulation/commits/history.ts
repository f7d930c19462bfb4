import type { Dice } from '../dice.ts';
import { addLoners, Draft, dropLoner, type Theme } from './draft.ts';
import { differences, type Layout } from './layout.ts';

/** Drafts until one is valid and differs from `earlier`. */
function drafted(dice: Dice, earlier: Layout, edit: (draft: Draft) => void): Layout {
  for (;;) {
    const draft = new Draft(dice, earlier);
    edit(draft);
    if (draft.isValid && differences(earlier, draft.layout).length > 0) return draft.layout;
  }
}

export function firstCommit(dice: Dice, theme: Theme): Layout {
  return drafted(dice, {}, (draft) => {
    theme.start(draft);
    addLoners(draft);
  });
}

/** One to three things that people do, in one commit. */
export function nextCommit(dice: Dice, theme: Theme, earlier: Layout): Layout {
  return drafted(dice, earlier, (draft) => {
    for (let count = dice.pick([1, 2, 2, 3]); count > 0; count--) dice.pick(theme.moves)(draft);
    if (dice.chance(0.5)) dropLoner(draft);
  });
}

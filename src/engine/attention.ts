import type { Survey } from '../org/patrol/survey.js';

/** Something that only a person can put right. It is worked out from the files, so it goes once it is dealt with. */
export type Attention = {
  kind: string;
  /** Names the occurrence; a person is told once for each. */
  key: string;
  text: string;
  remedy: string;
  /** The task that it is about, as `refOf` names it. */
  task?: string;
  file?: string;
  /** `status` shows it at once, but no one is told before this time: it may well pass. */
  tellAt?: number;
};

export type AttentionSource = (survey: Survey) => Attention[];

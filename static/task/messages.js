// The API's messages, as lvoc_app/runs/messages.py defines them.

/**
 * @typedef {object} Setup
 * @property {{name: string, word: string, ink: string}[]} colors
 * @property {Record<string, string>} key_map
 * @property {string[]} parts
 * @property {Record<string, string[]>} cues
 * @property {string} background
 * @property {string} font
 * @property {number} font_px
 * @property {number} deadline_ms
 * @property {number} feedback_ms
 * @property {number} blank_ms
 * @property {number} training_correct_ms
 * @property {number} training_wrong_ms
 */

/**
 * @typedef {object} Stimulus
 * @property {string | null} word
 * @property {string} ink
 * @property {string | null} answer
 * @property {number} stake
 * @property {Record<string, string>} [cues]
 * @property {number} [jitter_ms]
 */

/**
 * @typedef {object} Block
 * @property {number} number
 * @property {string} phase
 * @property {number} part
 * @property {number} saved
 * @property {Stimulus[]} trials
 */

/**
 * @typedef {object} Run
 * @property {string} participant
 * @property {string} kind
 * @property {string | null} recruiter_id
 * @property {number} session
 * @property {Setup} setup
 * @property {Record<string, number> | null} phase_points
 * @property {string | null} bonus
 * @property {number | null} quiz_attempts
 * @property {boolean} has_demographics
 * @property {string[]} questionnaires
 * @property {Block | null} block
 */

/**
 * @typedef {object} Farewell
 * @property {string} ending
 * @property {string | null} reason
 * @property {string} code
 * @property {string | null} url
 * @property {boolean | null} erased
 */

/**
 * @typedef {object} Admission
 * @property {string} kind
 * @property {string | null} recruiter_id
 * @property {"active" | "ended" | "withdrawn" | null} earlier
 * @property {number | null} opens_at
 * @property {Farewell | null} farewell
 */

/** @typedef {{run: Run | null, farewell: Farewell | null}} Status */

/**
 * @typedef {object} Answer the API's Response; what has its default is left out
 * @property {number} block
 * @property {number} position
 * @property {string | null} key
 * @property {number | null} rt_ms
 * @property {number} onset_ms
 * @property {number} frame_ms
 * @property {number} [dropped_frames]
 * @property {boolean} [reshown]
 * @property {boolean} [hidden]
 * @property {boolean} [trusted]
 */

/** @typedef {{session: number, conflicts: number}} Receipt */

export {};

import { isAgent, type Role } from '../office/role.js';
import type { Layout } from '../queue/layout.js';
import { activePauses, type Pause } from '../queue/pauses.js';
import type { Stored } from '../queue/records.js';
import type { Workplace } from './workplace.js';

export const OFFICE_SCOPE = 'office';
/** Holds every role that is confined. */
export const SANDBOX_SCOPE = 'sandbox';
export const roleScope = (role: string): string => `role:${role}`;

/** The pause that keeps a role from taking work, if any. A paused account does so only if no fallback is free. */
export function pauseOf(workplace: Workplace, name: string, now: number = Date.now()): Pause | undefined {
  const pauses = activePauses(workplace.layout, now);
  const own = pauses.find(({ scope }) => scope === OFFICE_SCOPE || scope === roleScope(name));
  const role = own || pauses.length === 0 ? undefined : workplace.office.findRole(name);
  if (!role) return own;
  const unconfinable = workplace.office.isConfined(role) && pauses.find(({ scope }) => scope === SANDBOX_SCOPE);
  if (unconfinable) return unconfinable;
  const ofAccounts = runnersOf(role).flatMap(
    (runner) => pauses.find(({ scope }) => scope === accountScope(runner)) ?? [],
  );
  if (ofAccounts.length < runnersOf(role).length) return undefined;
  return ofAccounts.sort((a, b) => (a.until ?? Infinity) - (b.until ?? Infinity))[0];
}

export function accountPauseOf({ layout }: Workplace, role: Role): Pause | undefined {
  return activePauses(layout, Date.now()).find(({ scope }) => scope === accountScope(role));
}

/** Roles share an account when they use the same CLI, provider and key, unless `account` says otherwise. */
export function accountScope(role: Role): string | undefined {
  if (!isAgent(role)) return undefined;
  const { account, runner, model, base_url, api_key_env } = role;
  const provider =
    base_url?.replace(/^https?:\/\/(.*@)?|(?<!\/)\/(?!\/).*/g, '') ??
    (runner === 'opencode' ? /^[^/]+(?=\/)/.exec(model ?? '')?.[0] : undefined);
  return `account:${account ?? [runner, provider, api_key_env].filter(Boolean).join('+')}`;
}

/** The role as it usually runs, and then as its fallback does. */
export function runnersOf(role: Role): Role[] {
  if (!role.fallback || !isAgent(role)) return [role];
  // These mean something only to the usual CLI or its provider.
  const { model, base_url, api_key_env, context_window, program, args, account, ...common } = role;
  return [role, { ...common, ...role.fallback }];
}

/** The cause of the pause that a full disk brings. */
export const DISK_FULL = 'disk';

export function diskPauseOf(layout: Layout): Stored<Pause> | undefined {
  return activePauses(layout, Date.now()).find(({ cause }) => cause === DISK_FULL);
}

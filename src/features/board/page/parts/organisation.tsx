import type { JSX } from 'preact';
import type { Overview } from '../../operations/overview.js';
import { Kick, Pause } from './actions.js';
import { Section, toneOf } from './basics.js';

type Role = Overview['roles'][number];
type Seat = Role & { depth: number };

export function Organisation({ roles }: { roles: Role[] }): JSX.Element {
  const canPause = roles.some(({ liveness }) => liveness !== 'paused');
  return (
    <Section title="Organisation" aside={canPause && <Pause look="quiet" />}>
      <ul class="panel organisation">
        {chartOf(roles).map(({ name, depth, liveness, pause, running, ready, waiting, runner }) => (
          <li key={name} style={{ '--depth': depth }}>
            <i class={`dot ${toneOf(running > 0 ? 'running' : liveness)}`} />
            <b title={`runner: ${runner}`}>{name}</b>
            <span title={pause}>{summary(liveness, { running, ready, waiting })}</span>
            {ready > 0 && running === 0 && liveness !== 'paused' && <Kick name={name} look="quiet" />}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** Managers before their staff, the orchestrator first. A role with two managers is listed under the first. */
export function chartOf(roles: Role[]): Seat[] {
  const unseated = new Map(roles.map((role) => [role.name, role]));
  const seat = (name: string, depth: number): Seat[] => {
    const role = unseated.get(name);
    if (!role) return [];
    unseated.delete(name);
    return [{ ...role, depth }, ...role.delegates_to.flatMap((staff) => seat(staff, depth + 1))];
  };
  const names = [...unseated.keys()];
  const staff = new Set(roles.flatMap(({ delegates_to }) => delegates_to));
  return ['orchestrator', ...names.filter((name) => !staff.has(name)), ...names].flatMap((name) => seat(name, 0));
}

function summary(liveness: Role['liveness'], counts: Record<string, number>): string {
  const work = Object.entries(counts).flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : []));
  return (liveness === 'up' ? work : [liveness, ...work]).join(' · ') || 'idle';
}

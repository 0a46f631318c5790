import path from 'node:path';
import { NOT_ALLOWED, tolerating, UsageError } from '../sys/errors.js';
import { list, stat } from '../sys/read.js';
import { didYouMean } from '../sys/text.js';
import { roleName } from '../task/format/values.js';
import type { Task } from '../task/task.js';
import { type Company, parseCompany } from './company.js';
import { parseRepos, type Repo } from './repos.js';
import { isAgent, parseRole, type Role } from './role.js';
import { SettingsFile } from './settings-file.js';

/** An office's settings, always as the files now stand. */
export class Office {
  readonly companyFile: SettingsFile<Company>;
  readonly reposFile: SettingsFile<Map<string, Repo>>;
  /** A daemon saves each file's last good text for other processes. */
  isInDaemon = false;
  private readonly roleFiles = new Map<string, SettingsFile<Role>>();

  constructor(readonly root: string) {
    this.companyFile = this.settingsFile(path.join(root, '_shared', 'COMPANY.md'), 'COMPANY.md', parseCompany);
    this.reposFile = this.settingsFile(path.join(root, 'repos.yaml'), 'repos.yaml', (bytes) => parseRepos(root, bytes));
  }

  get company(): Company {
    return this.companyFile.value;
  }

  get repos(): Map<string, Repo> {
    return this.reposFile.value;
  }

  /** Broken roles included. */
  roleNames(): string[] {
    const roles = path.join(this.root, 'roles');
    const folders = list(roles).filter(
      (folder) => !/^[._]/.test(folder) && tolerating(NOT_ALLOWED, () => stat(path.join(roles, folder, 'AGENTS.md'))),
    );
    return folders.map((folder) => this.remember(folder)).sort();
  }

  /** The roles that have usable settings. */
  roles(): Role[] {
    return this.roleNames().flatMap((name) => this.findRole(name) ?? []);
  }

  hasRole(name: string): boolean {
    return this.roleFile(name) !== undefined;
  }

  findRole(name: string): Role | undefined {
    return this.roleFile(name)?.read().value;
  }

  /** Refuses a name that is unknown, or a role whose settings were never good. */
  role(typed: string): Role {
    const file = this.roleFile(roleName(typed));
    if (!file) throw new UsageError(this.noSuchRole(typed));
    return file.value;
  }

  noSuchRole(name: string): string {
    return `There is no role "${name}". ${didYouMean(name, this.roleNames())}`;
  }

  /** Whether the role's runs have a sandbox. Settings that cannot be read turn none off. */
  isConfined(role: Role): boolean {
    if (role.runner === 'none') return false;
    return role.sandbox ?? (isAgent(role) && (this.companyFile.read().value?.sandbox ?? true));
  }

  /** The repository that a task names, or else that its role does. */
  repoNameOf({ header, assignee }: Task): string | undefined {
    return header.repo ?? this.findRole(assignee)?.repo;
  }

  /** Whether it succeeded in a repository with no run of a runner there: by `done`, by `mv` or in a library handler. */
  isHandwork(task: Task): boolean {
    return task.outcome === 'succeeded' && !task.header.commit && this.repoNameOf(task) !== undefined;
  }

  /** Why a task cannot use the repository, if it cannot. */
  repoProblem(name: string): string | undefined {
    const { value, problem } = this.reposFile.read();
    if (!value) return `repos.yaml cannot be read: ${problem}`;
    return value.has(name)
      ? undefined
      : `repos.yaml has no repository "${name}". ${didYouMean(name, [...value.keys()])}`;
  }

  settingsFiles(): SettingsFile<unknown>[] {
    return [this.companyFile, this.reposFile, ...this.roleNames().flatMap((name) => this.roleFile(name) ?? [])];
  }

  private settingsFile<T>(file: string, copyName: string, parse: (bytes: Uint8Array) => T): SettingsFile<T> {
    const copy = path.join(this.root, '_shared', '.state', 'settings', copyName);
    return new SettingsFile(file, parse, { path: copy, isInDaemon: () => this.isInDaemon });
  }

  private roleFile(name: string): SettingsFile<Role> | undefined {
    const known = this.roleFiles.get(name);
    if (known && stat(known.path)) return known;
    return this.roleNames().includes(name) ? this.roleFiles.get(name) : undefined;
  }

  private remember(folder: string): string {
    const name = roleName(folder);
    const directory = path.join(this.root, 'roles', folder);
    const file = path.join(directory, 'AGENTS.md');
    if (this.roleFiles.get(name)?.path !== file) {
      const parse = (bytes: Uint8Array): Role => parseRole(name, directory, bytes);
      this.roleFiles.set(name, this.settingsFile(file, `role-${name}.md`, parse));
    }
    return name;
  }
}

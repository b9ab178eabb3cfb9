import { refuse } from './errors.ts';

export const ROLES = ['agent', 'author', 'operator'] as const;
export type Role = (typeof ROLES)[number];

export interface Caller {
  name: string;
  role: Role;
}

const ROLES_THAT_MAY = {
  read: ROLES,
  work: ['agent', 'operator'],
  create: ['author', 'operator'],
  operate: ['operator'],
} as const satisfies Record<string, readonly Role[]>;

export type Permission = keyof typeof ROLES_THAT_MAY;

export function rolesThatMay(permission: Permission): readonly Role[] {
  return ROLES_THAT_MAY[permission];
}

export function authorize(caller: Caller, permission: Permission): void {
  const roles = rolesThatMay(permission);
  if (!roles.includes(caller.role)) {
    refuse('forbidden', `This needs an ${roles.join(' or ')} token, but ${caller.name} has an ${caller.role} token.`);
  }
}

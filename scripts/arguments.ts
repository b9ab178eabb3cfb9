import { InvalidArgumentError } from 'commander';

export function atLeast(min: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min) return Number(text);
    throw new InvalidArgumentError(`It has to be a whole number, ${min} or more.`);
  };
}

export function someOf<Name extends string>(names: readonly Name[]): (text: string) => Name[] {
  return (text) => {
    const given = text.split(',').map((name) => name.trim());
    const unknown = given.find((name) => !names.includes(name as Name));
    if (unknown === undefined) return names.filter((name) => given.includes(name));
    throw new InvalidArgumentError(`"${unknown}" is not one of ${names.join(', ')}.`);
  };
}

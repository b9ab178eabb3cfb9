import { InvalidArgumentError } from 'commander';

export function atLeast(min: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min) return Number(text);
    throw new InvalidArgumentError(`It has to be a whole number, ${min} or more.`);
  };
}

import type { Command } from 'commander';
import type { AwaitedTask } from '../../client/index.ts';
import { connect } from '../connection/connect.ts';
import { EXIT } from '../exit.ts';
import { print, printable } from '../output.ts';
import { answerLines } from '../tasks/question-text.ts';
import { outcome } from '../tasks/task-text.ts';

export function addWaitCommand(task: Command): void {
  task
    .command('wait <id>')
    .description('wait until a task or its last correction task has ended; exit 0 only if it is verified')
    .option('--timeout <duration>', 'stop waiting after this long, such as 30m (default: never)')
    .action(async (id, options, command) => {
      const { durationSetting } = await import('../../core/time.ts');
      const timeout = options.timeout === undefined ? undefined : durationSetting('--timeout', options.timeout) / 1000;
      let said = '';
      const awaited = await connect(command).wait(id, {
        timeout,
        onWaiting(current) {
          const note = [waitingNote(current), ...answerLines(current)].join('\n');
          if (note !== said) console.error(note);
          said = note;
        },
      });
      print(command, awaited, outcome);
      if (!awaited.ended) console.error(`countersign: ${awaited.id} has not ended within ${options.timeout}.`);
      if (!awaited.ended || awaited.state !== 'verified') process.exitCode = EXIT.notVerified;
    });
}

function waitingNote({ id, state, waiting_for, escalations }: AwaitedTask): string {
  const causes = [
    `is ${state}`,
    ...(waiting_for.length > 0 ? [`waits for ${waiting_for.join(', ')}`] : []),
    ...escalations.map(({ reason }) => `is escalated as ${reason}`),
  ];
  return printable(`countersign: waiting for ${id}, which ${causes.join(' and ')}.`);
}

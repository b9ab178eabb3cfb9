import { parentPort, workerData } from 'node:worker_threads';
import { compilePattern } from '../../core/patterns.ts';

parentPort?.postMessage(compilePattern(workerData.pattern).find(workerData.text));

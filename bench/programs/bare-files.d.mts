export function writeSynced(file: string, text: string): Promise<void>;
export function moveSynced(source: string, target: string): Promise<void>;

export const formatCount = (count: number): string => count.toLocaleString("en-US");

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

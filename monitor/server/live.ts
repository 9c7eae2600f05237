// Pages poll, because a Functions app cannot hold a connection open for free. A hidden tab asks for nothing.
import { QueryClient, useMutation, type UseMutationResult } from "@tanstack/react-query";

/** For `refetchInterval`, while what is shown is under way. */
export const BUSY_MS = 1000;
const QUIET_MS = 5000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // The next poll is the retry. A laptop with no network still reaches loopback.
    queries: { refetchInterval: QUIET_MS, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Something that the user asks the server to do. What is on the page is read again afterwards. */
export function useAction<Result, Given = void>(
  act: (given: Given) => Promise<Result>,
  onSuccess?: (result: Result) => void,
): UseMutationResult<Result, Error, Given> {
  return useMutation({
    mutationFn: act,
    onSuccess: (result) => onSuccess?.(result),
    onSettled: () => void queryClient.invalidateQueries(),
  });
}

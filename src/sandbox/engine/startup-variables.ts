/** The variables that Python reads as it starts. `guest/_skillcell/variables.py` acts on them. */

type Env = Readonly<Record<string, string>>;

/** Whether an import could go otherwise under these variables, so that none may run ahead of them. */
export const affectsImports = (env: Env): boolean =>
  Boolean(
    env.PYTHONWARNINGS ||
      env.PYTHONINTMAXSTRDIGITS ||
      env.PYTHONSAFEPATH ||
      (env.PYTHONIOENCODING && !/^utf-?8$/i.test(env.PYTHONIOENCODING)),
  );
